// Requests to the service. Paths are relative, so a proxy may serve it all under a prefix.

// Not a cookie: browsers send those to every port of a host, and with other sites' requests.
export const token = {
  get: () => sessionStorage.getItem("token"),
  set: (value) => sessionStorage.setItem("token", value),
  forget: () => sessionStorage.removeItem("token"),
};

export class ApiError extends Error {
  /** `status` is 0 when no answer came. */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

async function request(path, { headers, ...options } = {}) {
  const authorization = token.get() && { Authorization: `Bearer ${token.get()}` };
  const response = await fetch(`v1/${path}`, {
    ...options,
    headers: { ...headers, ...authorization },
  }).catch(() => {
    throw new ApiError(0, "The service does not answer. Check that it is running.");
  });
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({}));
  throw new ApiError(
    response.status,
    detail ?? `The service answered with status ${response.status}.`,
  );
}

const filled = (values) => Object.entries(values).filter(([, value]) => value);

export async function get(path, query = {}) {
  const signal = AbortSignal.timeout(15_000);
  return (await request(`${path}?${new URLSearchParams(filled(query))}`, { signal })).json();
}

/** Fields left empty are not sent. */
export const send = (method, path, fields) =>
  request(
    path,
    fields
      ? {
          method,
          headers: { "Content-Type": "application/json" },
          body: JSON.stringify(Object.fromEntries(filled(fields))),
        }
      : { method },
  );

export async function uploadCapture(file) {
  const headers = { "Content-Type": "application/octet-stream" };
  return (await request("captures", { method: "POST", headers, body: file })).json();
}

/**
 * Calls `onChange` on connecting and whenever the event stream speaks, until it ends.
 * EventSource is of no use here, as it cannot send the token.
 */
export async function followEvents(onChange, signal) {
  const reader = (await request("events", { signal })).body.getReader();
  do onChange();
  while (!(await reader.read()).done);
}
