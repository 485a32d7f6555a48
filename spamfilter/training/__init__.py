"""Keras networks and the develop-diagnose loop. The only home of TensorFlow."""
