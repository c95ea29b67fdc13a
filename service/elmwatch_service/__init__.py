"""The service: three kinds of input write incidents to one store, and everything else reads it.

    interface -> sensor thread -> recorder ┐         ┌> api (listings, events, console)
    POST /v1/captures -> worker process    ├> store -┼> outputs and blocking
    POST /v1/predict -> predictor          ┘         └> fleet

`service.Service` owns these parts, `api.app.create_app` puts routes in front of them, and
`server.serve` runs both.
"""
