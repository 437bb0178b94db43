"""Private: transformers, training, clusters, evaluation and the model store."""
