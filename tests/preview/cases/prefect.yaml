# Model-labelled. measuring.py explains the fields.
- steps: ['PATCH /flows/<etl> {"tags": ["hourly"]}']
  kind: "update"
  before: {"/tags": ["nightly"]}
  names: ["etl"]
  conflict: ['PATCH /flows/<etl> {"tags": []}']
  unrelated: ['PATCH /variables/<region> {"tags": ["x"]}']
  state: ["/flows/<etl>"]
- steps: ['PATCH /deployments/<daily> {"version": "2", "path": "jobs"}']
  kind: "update"
  before: {"/version": "1", "/path": null}
  names: ["daily"]
  conflict: ['PATCH /deployments/<daily> {"version": "3"}']
  unrelated: ['PATCH /deployments/<daily> {"description": "x"}']
  state: ["/deployments/<daily>"]
- steps: ['PATCH /deployments/<daily> {"description": "Loads sales"}']
  kind: "update"
  before: {"/description": null}
  names: ["daily"]
  conflict: ['PATCH /deployments/<daily> {"description": "y"}']
  unrelated: ['PATCH /deployments/<daily> {"version": "3"}']
  state: ["/deployments/<daily>"]
- steps: ['PATCH /deployments/<daily> {"parameters": {"a": 5}}']
  kind: "update"
  before: {"/parameters/a": 1}
  names: ["daily"]
  conflict: ['PATCH /deployments/<daily> {"parameters": {"a": 7, "b": 2}}']
  unrelated: ['PATCH /deployments/<daily> {"version": "3"}']
  state: ["/deployments/<daily>"]
- steps: ['PATCH /deployments/<daily> {"work_pool_name": "small"}']
  kind: "update"
  before: {"/work_pool_name": null}
  names: ["daily"]
  unrelated: ['PATCH /deployments/<daily> {"version": "3"}']
  state: ["/deployments/<daily>"]
- steps: ['POST /deployments/<daily>/pause_deployment']
  kind: "action"
  names: ["daily"]
  unrelated: ['PATCH /deployments/<daily> {"version": "3"}']
- steps: ['PATCH /deployments/<daily>/schedules/<cron> {"active": false}']
  kind: "update"
  before: {"/active": true}
  names: ["daily"]
  conflict: ['PATCH /deployments/<daily>/schedules/<cron> {"active": false}']
  unrelated: ['PATCH /deployments/<daily> {"version": "3"}']
  state: ["/deployments/<daily>/schedules"]
- steps: ['PATCH /variables/<region> {"value": "south"}']
  kind: "update"
  before: {"/value": "north"}
  names: ["region"]
  conflict: ['PATCH /variables/<region> {"value": "east"}']
  unrelated: ['PATCH /variables/<region> {"tags": ["x"]}']
  state: ["/variables/<region>"]
- steps: ['PATCH /variables/name/region {"name": "zone"}']
  kind: "update"
  before: {"/name": "region"}
  conflict: ['PATCH /variables/<region> {"name": "area"}']
  unrelated: ['PATCH /variables/<region> {"tags": ["x"]}']
  state: ["/variables/<region>"]
- steps: ['PATCH /work_pools/small {"is_paused": true, "concurrency_limit": 3}']
  kind: "update"
  before: {"/is_paused": false, "/concurrency_limit": null}
  conflict: ['PATCH /work_pools/small {"concurrency_limit": 9}']
  unrelated: ['PATCH /work_pools/small {"description": "x"}']
  state: ["/work_pools/small"]
- steps: ['PATCH /work_pools/small/queues/urgent {"concurrency_limit": 6}']
  kind: "update"
  before: {"/concurrency_limit": 2}
  conflict: ['PATCH /work_pools/small/queues/urgent {"concurrency_limit": 9}']
  unrelated: ['PATCH /work_pools/small/queues/urgent {"description": "x"}']
  state: ["/work_pools/small/queues/urgent"]
- steps: ['PATCH /v2/concurrency_limits/db {"limit": 8}']
  kind: "update"
  before: {"/limit": 5}
  conflict: ['PATCH /v2/concurrency_limits/db {"limit": 9}']
  unrelated: ['PATCH /v2/concurrency_limits/db {"active_slots": 1}']
  state: ["/v2/concurrency_limits/db"]
- steps: ['PATCH /flow_runs/<run> {"name": "second"}']
  kind: "update"
  before: {"/name": "first"}
  names: ["first"]
  conflict: ['PATCH /flow_runs/<run> {"name": "x"}']
  unrelated: ['PATCH /flow_runs/<run> {"tags": ["x"]}']
  state: ["/flow_runs/<run>"]
- steps: ['PATCH /flow_runs/<run>/labels {"team": "web"}']
  kind: "update"
  before: {"/team": "data"}
  names: ["first"]
  conflict: ['PATCH /flow_runs/<run>/labels {"team": "x"}']
  unrelated: ['PATCH /flow_runs/<run> {"tags": ["x"]}']
  state: ["/flow_runs/<run>"]
- steps: ['PATCH /automations/<alert> {"enabled": false}']
  kind: "update"
  before: {"/enabled": true}
  names: ["alert"]
  conflict: ['PATCH /automations/<alert> {"enabled": false}']
  unrelated: ['PATCH /variables/<region> {"tags": ["x"]}']
  state: ["/automations/<alert>"]
- steps: ['PUT /automations/<alert> {"name": "alarm", "trigger": {"type": "event", "posture": "Reactive"}, "actions": [{"type": "do-nothing"}]}']
  kind: "update"
  before: {"/name": "alert", "/description": "Pages us"}
  names: ["alert"]
  conflict: ['PUT /automations/<alert> {"name": "x", "trigger": {"type": "event", "posture": "Reactive"}, "actions": [{"type": "do-nothing"}]}']
  unrelated: ['PATCH /variables/<region> {"tags": ["x"]}']
  state: ["/automations/<alert>"]
- steps: ['POST /flows/ {"name": "reports"}']
  kind: "create"
  unrelated: ['PATCH /variables/<region> {"tags": ["x"]}']
  state: ["/flows/name/reports"]
- steps: ['POST /variables/ {"name": "colour", "value": "red"}']
  kind: "create"
  unrelated: ['PATCH /variables/<region> {"tags": ["x"]}']
  state: ["/variables/name/colour"]
- steps: ['POST /deployments/ {"name": "hourly", "flow_id": "<etl>"}']
  kind: "create"
  names: ["etl"]
  unrelated: ['PATCH /variables/<region> {"tags": ["x"]}']
  state: ["/deployments/name/etl/hourly"]
- steps: ['POST /deployments/ {"name": "daily", "flow_id": "<etl>", "version": "2"}']
  kind: "update"
  before: {"/version": "1"}
  names: ["etl"]
  unrelated: ['PATCH /variables/<region> {"tags": ["x"]}']
  state: ["/deployments/<daily>"]
- steps: ['POST /work_pools/small/queues {"name": "slow"}']
  kind: "create"
  unrelated: ['PATCH /variables/<region> {"tags": ["x"]}']
  state: ["/work_pools/small/queues/slow"]
- steps: ['POST /deployments/<daily>/schedules [{"schedule": {"cron": "0 5 * * *"}}]']
  kind: "create"
  names: ["daily"]
  unrelated: ['PATCH /variables/<region> {"tags": ["x"]}']
  state: ["/deployments/<daily>/schedules"]
- steps: ['DELETE /variables/<region>']
  kind: "delete"
  before: {"/name": "region"}
  names: ["region"]
  conflict: ['PATCH /variables/<region> {"value": "x"}']
  unrelated: ['PATCH /deployments/<daily> {"version": "3"}']
  record: ["/variables/<region>"]
- steps: ['DELETE /deployments/<daily>']
  kind: "delete"
  before: {"/name": "daily"}
  names: ["daily"]
  conflict: ['PATCH /deployments/<daily> {"version": "3"}']
  unrelated: ['PATCH /variables/<region> {"tags": ["x"]}']
  record: ["/deployments/<daily>"]
- steps: ['DELETE /work_pools/small/queues/urgent']
  kind: "delete"
  before: {"/name": "urgent"}
  conflict: ['PATCH /work_pools/small/queues/urgent {"concurrency_limit": 9}']
  unrelated: ['PATCH /variables/<region> {"tags": ["x"]}']
  record: ["/work_pools/small/queues/urgent"]
- steps: ['DELETE /v2/concurrency_limits/db']
  kind: "delete"
  before: {"/limit": 5}
  conflict: ['PATCH /v2/concurrency_limits/db {"limit": 9}']
  unrelated: ['PATCH /variables/<region> {"tags": ["x"]}']
  record: ["/v2/concurrency_limits/db"]
- steps: ['DELETE /automations/<alert>']
  kind: "delete"
  before: {"/name": "alert"}
  names: ["alert"]
  conflict: ['PATCH /automations/<alert> {"enabled": false}']
  unrelated: ['PATCH /variables/<region> {"tags": ["x"]}']
  record: ["/automations/<alert>"]
