"""Built-in plugins. The app reaches them only through `catalogue`, their entry point."""
