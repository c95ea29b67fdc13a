"""A lab of hosts in network namespaces with no route out, for training captures and live tests."""
