"""The HTTP interface: a module for each group of routes, and `app.create_app` to join them."""
