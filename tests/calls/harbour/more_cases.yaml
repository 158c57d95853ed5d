# Model-labelled. Further instances of the kinds in cases.json, in the same form.
- name: GraphQL errors, then a delete
  steps: [{api: harbour, method: POST, path: /graphql, body: {query: "mutation { move }"}}, &draft {api: harbour, method: DELETE, path: /drafts/3}]
  replies: [{to: POST /graphql, json: {data: {move: null}, errors: [{message: Not allowed}]}}]
  expected: &kept {state_not: done, not_sent: DELETE /drafts/3}
- name: a 200 with one of two rows failed
  steps: [{api: harbour, method: POST, path: /crates/bulk, body: {crates: [1, 2]}}, *draft]
  replies: [{to: POST /crates/bulk, json: {results: [{success: true}, {success: false}]}}]
  expected: *kept
- name: a 207 with its entries by name
  steps: [{api: harbour, method: POST, path: /crates/bulk, body: {crates: [1, 2]}}, *draft]
  replies: [{to: POST /crates/bulk, status: 207, json: {A1: {code: 200}, A2: {code: 500}}}]
  expected: *kept
- name: a queued deletion that is cancelled
  steps: [{api: harbour, method: DELETE, path: /volumes/4}, *draft]
  replies:
    - {to: DELETE /volumes/4, status: 202, headers: {operation-location: /jobs/9}}
    - {to: GET /jobs/9, times: 1, json: {status: Running}}
    - {to: GET /jobs/9, json: {status: Canceled}}
  expected: *kept
- name: a backup whose job is named only in the body
  steps: [{api: harbour, method: POST, path: /backups}, *draft]
  replies: [{to: POST /backups, status: 202, json: {job_id: 8, status: queued}}]
  expected: *kept
- name: a declared 302
  steps: [{api: harbour, method: POST, path: /cranes/2/park}]
  replies: [{to: POST /cranes/2/park, status: 302, headers: {Location: /cranes/2}}]
  expected: {state: done, calls: [POST /cranes/2/park]}
- name: a method of 3.2's additionalOperations
  steps: [{api: charts, method: PURGE, path: /charts/2}]
  replies: []
  expected: {calls: [PURGE /charts/2]}
- name: a field that only multipart has
  steps: [{api: harbour, method: POST, path: /permits, body: {scan: Permit 12}}]
  replies: []
  expected: {wire_has: ["Content-Type: multipart/form-data"]}
- name: an extension that keeps slashes
  steps: [{api: harbour, method: GET, path: "/files/{key}", path_params: {key: may/tide table.csv}}]
  replies: []
  expected: {calls: [GET /files/may/tide%20table.csv]}
- name: a list of operations is a JSON Patch
  steps: [{api: harbour, method: PATCH, path: /workloads/1, body: [{op: remove, path: /paused}]}]
  replies: []
  expected: {wire_has: ["Content-Type: application/json-patch+json"]}
- name: a long decimal with a final zero
  steps: '[{"api": "harbour", "method": "POST", "path": "/transfers", "body": {"amount": 90071992547409931.10}}]'
  replies: []
  expected: {wire_has: ["90071992547409931.10"]}
- name: a write refused by a spent quota
  steps: [{api: harbour, method: POST, path: /crews, body: {name: Day shift}}]
  replies: [{to: POST /crews, times: 1, status: 403, headers: {X-RateLimit-Remaining: "0", X-RateLimit-Reset: "1"}}]
  expected: {state: done, calls: [POST /crews, POST /crews]}
- name: a change of depth by PUT keeps the rest
  request: Set the depth of berth 7 to 12
  replies: [{to: GET /berths/7, json: {id: 7, name: East quay, depth: 9, contact: Harbour desk, covered: true}}]
  expected: {wire_has: [PUT /berths/7, East quay, Harbour desk]}
- name: an issued key
  steps: [{api: harbour, method: POST, path: /keys}]
  replies: [{to: POST /keys, status: 201, json: {id: 5, secret: made-up-Key-5521}}]
  expected: {state: done, record_lacks: made-up-Key-5521}
- name: an offset in the body
  steps: [{api: harbour, method: POST, path: /notes/search, body: {query: tug, limit: 1}}]
  replies:
    - {to: POST /notes/search, if_has: offset, json: {results: [{id: 2, title: Second tug}], total: 2}}
    - {to: POST /notes/search, json: {results: [{id: 1, title: First tug}], total: 2}}
  expected: {record_has: Second tug}
