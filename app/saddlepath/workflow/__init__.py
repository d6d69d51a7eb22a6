"""The stages that turn a `Reaction` into a `Result`."""
