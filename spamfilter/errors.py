"""Faults that the user can put right. Each message names the cause and the next step."""


class SpamFilterError(Exception):
    """Bad input or usage. The command line prints it as one line and exits 2."""


class SourceError(SpamFilterError):
    """Mail cannot be read from where it was said to be."""


class ModelError(SpamFilterError):
    """A model file or the store of corrections cannot be used."""


class TrainingError(SpamFilterError):
    """The labelled mail or the options cannot give a model."""
