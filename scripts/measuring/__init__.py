"""The parts of speed.py. They need only the standard library until they are called."""
