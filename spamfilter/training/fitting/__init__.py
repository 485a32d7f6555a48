"""One recipe to one fitted Keras network. TensorFlow is imported nowhere else."""
