"""Training, scoring and calibrating the bundles that judge traffic with its host context.

A manifest names labelled captures. Each is metered as the sensor would meter it, and varied into
traffic that nobody recorded. A sample of the resulting inputs goes to the same recipe as a table.
"""
