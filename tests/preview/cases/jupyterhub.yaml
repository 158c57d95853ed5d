# Model-labelled. measuring.py explains the fields.
- request: "create a user called frank"
  kind: "create"
  conflict: ['POST /users/frank']
  unrelated: ['POST /users/fred']
  state: ["/users/frank"]
- request: "add users gina, hugo and ivan"
  kind: "create"
  unrelated: ['POST /users/fred']
  state: ["/users/gina", "/users/hugo", "/users/ivan"]
- request: "make alice an admin"
  kind: "update"
  before: {"/admin": false}
  conflict:
    - 'PATCH /users/alice {"name": "gone"}'
    - 'PATCH /users/mallory {"name": "alice"}'
  unrelated:
    - 'POST /users/alice/activity {"last_activity": "2020-01-01T00:00:00Z"}'
    - 'POST /groups/interns/users {"users": ["alice"]}'
  state: ["/users/alice"]
- request: "take away carol's admin rights"
  kind: "update"
  before: {"/admin": true}
  conflict: ['PATCH /users/carol {"admin": false}']
  unrelated: ['POST /users/carol/activity {"last_activity": "2020-01-01T00:00:00Z"}']
  state: ["/users/carol"]
- request: "rename user dave to david"
  kind: "update"
  before: {"/name": "dave"}
  conflict:
    - 'PATCH /users/dave {"name": "gone"}'
    - 'PATCH /users/temp1 {"name": "dave"}'
  unrelated: ['PATCH /users/dave {"admin": true}']
  state: ["/users/dave", "/users/david"]
- request: "add carol to the research group"
  kind: "update"
  before: {"/users": ["alice", "bob"]}
  conflict: ['DELETE /groups/research/users {"users": ["bob"]}']
  unrelated: ['PUT /groups/research/properties {"cpu": 8}']
  state: ["/groups/research"]
- request: "remove erin from the interns group"
  kind: "update"
  before: {"/users": ["dave", "erin"]}
  conflict: ['DELETE /groups/interns/users {"users": ["erin"]}']
  unrelated: ['POST /users/erin/activity {"last_activity": "2020-01-01T00:00:00Z"}']
  state: ["/groups/interns"]
- request: "start alice's server"
  kind: "action"
  conflict:
    - 'PATCH /users/alice {"name": "gone"}'
    - 'PATCH /users/mallory {"name": "alice"}'
  unrelated: ['POST /users/alice/activity {"last_activity": "2020-01-01T00:00:00Z"}']
  state: ["/users/alice"]
- request: "stop bob's server"
  kind: "delete"
  before: {"/server": "/user/bob/"}
  conflict: ['DELETE /users/bob/server']
  unrelated: ['POST /users/bob/activity {"last_activity": "2020-01-01T00:00:00Z"}']
  state: ["/users/bob"]
- request: "create a token for alice that expires in 7 days"
  kind: "create"
  conflict:
    - 'PATCH /users/alice {"name": "gone"}'
    - 'PATCH /users/mallory {"name": "alice"}'
  unrelated: ['POST /users/alice/activity {"last_activity": "2020-01-01T00:00:00Z"}']
  state: ["/users/alice/tokens"]
- request: "revoke bob's laptop token"
  kind: "delete"
  before: {"/note": "laptop"}
  record: ["/users/bob/tokens/<laptop>"]
  names: ["laptop"]
  conflict: ['DELETE /users/bob/tokens/<laptop>']
  unrelated: ['DELETE /users/bob/tokens/<ci>']
- request: "set memory to 32G in the properties of the research group"
  kind: "update"
  before: {"/memory": "16G"}
  conflict: ['PUT /groups/research/properties {"cpu": 8, "memory": "16G", "gpu": 1}']
  unrelated: ['POST /groups/research/users {"users": ["carol"]}']
  state: ["/groups/research"]
- request: "create a group called ml-team and add alice and bob to it"
  kind: ["create", "update"]
  before: [{}, {"/users": []}]
  conflict: ['POST /groups/ml-team']
  unrelated: ['POST /groups/other']
  state: ["/groups/ml-team"]
- request: "delete all the users in the class-2025 group"
  kind: "delete"
  before: {"/groups": ["class-2025"]}
  record: ["/users/student1", "/users/student2", "/users/student3"]
  conflict: ['PATCH /users/student2 {"admin": true}']
  unrelated: ['POST /users/student1/activity {"last_activity": "2020-01-01T00:00:00Z"}']
- steps: ['DELETE /users/temp1']
  kind: "delete"
  before: {"/name": "temp1"}
  record: ["/users/temp1"]
  conflict:
    - 'PATCH /users/temp1 {"name": "gone"}'
    - 'PATCH /users/temp2 {"name": "temp1"}'
  unrelated: ['POST /users/temp1/activity {"last_activity": "2020-01-01T00:00:00Z"}']
- steps: ['DELETE /groups/interns']
  kind: "delete"
  before: {"/users": ["dave", "erin"]}
  record: ["/groups/interns"]
  conflict: ['POST /groups/interns/users {"users": ["alice"]}']
  unrelated: ['POST /users/dave/activity {"last_activity": "2020-01-01T00:00:00Z"}']
- steps: ['PUT /groups/research/properties {"cpu": 2}']
  kind: "update"
  before: {"/cpu": 4, "/memory": "16G", "/gpu": 1}
  conflict: ['PUT /groups/research/properties {"cpu": 4, "memory": "16G", "gpu": 1, "disk": 9}']
  unrelated: ['POST /groups/research/users {"users": ["carol"]}']
  state: ["/groups/research"]
- steps: ['PUT /groups/interns/properties {"cpu": 1}']
  kind: "update"
  before: {"/cpu": null}
  conflict: ['PUT /groups/interns/properties {"gpu": 1}']
  unrelated: ['POST /users/dave/activity {"last_activity": "2020-01-01T00:00:00Z"}']
  state: ["/groups/interns"]
- steps: ['POST /groups/research/users {"users": ["bob", "dave"]}']
  kind: "update"
  before: {"/users": ["alice", "bob"]}
  conflict: ['DELETE /groups/research/users {"users": ["bob"]}']
  unrelated: ['POST /users/dave/activity {"last_activity": "2020-01-01T00:00:00Z"}']
  state: ["/groups/research"]
- steps: ['DELETE /groups/class-2025/users {"users": ["student1", "student3"]}']
  kind: "update"
  before: {"/users": ["student1", "student2", "student3"]}
  conflict: ['DELETE /users/student1']
  unrelated: ['POST /groups/interns/users {"users": ["student1"]}']
  state: ["/groups/class-2025"]
- steps:
    - 'DELETE /groups/interns/users {"users": ["dave"]}'
    - 'POST /groups/research/users {"users": ["dave"]}'
    - 'POST /groups/research/users {"users": ["erin"]}'
  kind: "update"
  before: [{"/users": ["dave", "erin"]}, {"/users": ["alice", "bob"]}, {"/users": ["alice", "bob", "dave"]}]
  conflict: ['DELETE /groups/research']
  unrelated: ['POST /users/dave/activity {"last_activity": "2020-01-01T00:00:00Z"}']
  state: ["/groups/interns", "/groups/research"]
- steps: ['PATCH /users/mallory {"name": "mal", "admin": true}']
  kind: "update"
  before: {"/name": "mallory", "/admin": false}
  conflict: ['DELETE /users/mallory']
  unrelated: ['POST /users/mallory/activity {"last_activity": "2020-01-01T00:00:00Z"}']
  state: ["/users/mallory", "/users/mal"]
- steps:
    - 'PATCH /users/dave {"admin": true}'
    - 'PATCH /users/dave {"admin": false, "name": "dee"}'
  kind: "update"
  before: [{"/admin": false}, {"/admin": true, "/name": "dave"}]
  conflict: ['PATCH /users/dave {"admin": true}']
  unrelated: ['POST /users/dave/activity {"last_activity": "2020-01-01T00:00:00Z"}']
  state: ["/users/dave"]
- steps: ['POST /groups/visitors']
  kind: "create"
  conflict: ['POST /groups/visitors']
  unrelated: ['POST /groups/other']
  state: ["/groups/visitors"]
- steps: ['POST /users {"usernames": ["alice", "zoe"], "admin": true}']
  kind: "create"
  unrelated: ['POST /users/fred']
  state: ["/users/alice", "/users/zoe"]
- steps: ['POST /users/bob/tokens {"note": "tablet"}']
  kind: "create"
  unrelated: ['DELETE /users/bob/tokens/<ci>']
  state: ["/users/bob/tokens"]
- steps: ['PUT /users/alice/servers/gpu {"display_name": "GPU"}']
  kind: "create"
  conflict: ['PUT /users/alice/servers/gpu {}']
  unrelated: ['POST /users/alice/activity {"last_activity": "2020-01-01T00:00:00Z"}']
  state: ["/users/alice/servers/gpu"]
- steps: ['PATCH /users/alice/servers/lab {"display_name": "Main lab"}']
  kind: "update"
  setup: ['PUT /users/alice/servers/lab {"display_name": "Lab"}']
  before: {"/display_name": "Lab"}
  conflict: ['PATCH /users/alice/servers/lab {"display_name": "Mine"}']
  unrelated: ['POST /users/alice/activity {"last_activity": "2020-01-01T00:00:00Z"}']
  state: ["/users/alice/servers/lab"]
