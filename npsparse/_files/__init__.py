"""npz files and safe saving. Apart from `io`, so that importing npsparse does not load that."""
