"""What the learned models share: graphs, neighbour sums and weights files."""
