"""Simulated packets of ordinary traffic and of attacks, to join recorded captures in training.

A few dozen recordings differ in a thousand accidental ways, and any of them would do to tell them
apart. Here sizes, delays, ports and crowds are drawn anew for each of thousands of scenes, so that
only what makes an attack an attack is left to learn. No score is ever reported on these scenes.
"""
