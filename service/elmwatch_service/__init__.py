"""The service: REST API, live sensor, incident store, outputs, blocking and console."""
