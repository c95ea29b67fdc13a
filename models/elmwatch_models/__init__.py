"""The shipped bundles, each beside its model card."""
