"""The services that POST /v1/predict is measured beside: `python -m benchmarks.rest_peers ROWS`."""

import socket
import sys

import numpy as np
import orjson
import polars as pl
import uvicorn
from fastapi import FastAPI, Request, Response
from sklearn.ensemble import RandomForestClassifier

app = FastAPI()


@app.post("/parse")
async def only_parse(request: Request) -> Response:
    orjson.loads(await request.body())
    return Response(b"{}", media_type="application/json")


@app.post("/forest")
async def ask_forest(request: Request) -> Response:
    record, forest = orjson.loads(await request.body()), request.app.state.forest
    inputs = np.array([list(record.values())], np.float32)
    answer = orjson.dumps({"attack_type": str(forest.predict(inputs)[0])})
    return Response(answer, media_type="application/json")


def main() -> None:
    # The labels only give the trees a usual depth. With default settings the forest's cost for one
    # row is nearly all in calling its 100 trees.
    inputs = np.nan_to_num(pl.read_parquet(sys.argv[1]).head(5000).to_numpy(), posinf=0)
    labels = np.digitize(inputs[:, 1], np.quantile(inputs[:, 1], [0.25, 0.5, 0.75]))
    app.state.forest = RandomForestClassifier(random_state=0).fit(inputs, labels)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        print(f"http://127.0.0.1:{listener.getsockname()[1]}/", flush=True)
        quiet = {"access_log": False, "proxy_headers": False, "server_header": False}
        uvicorn.Server(uvicorn.Config(app, log_level="warning", **quiet)).run([listener])


if __name__ == "__main__":
    main()
