"""PairNet: predicts every interatomic distance along the path, then fits positions to them."""
