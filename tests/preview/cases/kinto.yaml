# Model-labelled. measuring.py explains the fields.
- steps: ['PATCH /buckets/shop/collections/items/records/mug {"data": {"stock": 9}}']
  kind: "update"
  before: {"/data/stock": 4}
  names: ["Mug"]
  conflict: ['PATCH /buckets/shop/collections/items/records/mug {"data": {"stock": 5}}']
  unrelated: ['PATCH /buckets/shop/collections/items/records/mug {"data": {"name": "Cup"}}']
  state: ["/buckets/shop/collections/items/records/mug"]
- steps: ['PATCH /buckets/shop/collections/items/records/1042 {"data": {"tags": ["sale"]}}']
  kind: "update"
  before: {"/data/tags": ["new"]}
  names: ["Kettle"]
  conflict: ['PATCH /buckets/shop/collections/items/records/1042 {"data": {"tags": []}}']
  unrelated: ['PATCH /buckets/shop/collections/items/records/1042 {"data": {"stock": 3}}']
  state: ["/buckets/shop/collections/items/records/1042"]
- steps: ['PATCH /buckets/shop/collections/items/records/mug {"data": {"colour": "red"}}']
  kind: "update"
  before: {"/data/colour": null}
  names: ["Mug"]
  conflict: ['PATCH /buckets/shop/collections/items/records/mug {"data": {"colour": "blue"}}']
  unrelated: ['PATCH /buckets/shop/collections/items/records/mug {"data": {"stock": 3}}']
  state: ["/buckets/shop/collections/items/records/mug"]
- steps: ['PATCH /buckets/shop/collections/items/records/mug {"data": {"size": {"w": 7}}}']
  kind: "update"
  before: {"/data/size/w": 8}
  names: ["Mug"]
  conflict: ['PATCH /buckets/shop/collections/items/records/mug {"data": {"size": {"w": 1, "h": 9}}}']
  unrelated: ['PATCH /buckets/shop/collections/items/records/mug {"data": {"stock": 3}}']
  state: ["/buckets/shop/collections/items/records/mug"]
- steps: ['MERGE /buckets/shop/collections/items/records/mug {"data": {"size": {"w": 7}}}']
  kind: "update"
  before: {"/data/size/w": 8}
  names: ["Mug"]
  conflict: ['PATCH /buckets/shop/collections/items/records/mug {"data": {"size": {"w": 1, "h": 9}}}']
  unrelated: ['PATCH /buckets/shop/collections/items/records/mug {"data": {"stock": 3}}']
  state: ["/buckets/shop/collections/items/records/mug"]
- steps: ['MERGE /buckets/shop/collections/items/records/1042 {"data": {"tags": null}}']
  kind: "update"
  before: {"/data/tags": ["new"]}
  names: ["Kettle"]
  conflict: ['PATCH /buckets/shop/collections/items/records/1042 {"data": {"tags": ["a"]}}']
  unrelated: ['PATCH /buckets/shop/collections/items/records/1042 {"data": {"stock": 3}}']
  state: ["/buckets/shop/collections/items/records/1042"]
- steps: ['PUT /buckets/shop/collections/items/records/1042 {"data": {"name": "Jug", "stock": 0}}']
  kind: "update"
  before: {"/data/name": "Kettle", "/data/tags": ["new"]}
  names: ["Kettle"]
  conflict: ['PATCH /buckets/shop/collections/items/records/1042 {"data": {"colour": "red"}}']
  unrelated: ['PATCH /buckets/shop/collections/items/records/1042 {"data": {"name": "Kettle"}}']
  state: ["/buckets/shop/collections/items/records/1042"]
- steps: ['PATCH /buckets/shop/groups/staff {"data": {"members": ["dana"]}}']
  kind: "update"
  before: {"/data/members": ["dana", "eli"]}
  conflict: ['PATCH /buckets/shop/groups/staff {"data": {"members": ["eli"]}}']
  unrelated: ['PATCH /buckets/shop/groups/staff {"data": {"note": "x"}}']
  state: ["/buckets/shop/groups/staff"]
- steps: ['PATCH /buckets/shop {"data": {"title": "Store"}}']
  kind: "update"
  before: {"/data/title": "Shop"}
  names: ["Shop"]
  conflict: ['PATCH /buckets/shop {"data": {"title": "X"}}']
  unrelated: ['PATCH /buckets/shop/collections/items/records/mug {"data": {"stock": 3}}']
  state: ["/buckets/shop"]
- steps: ['PATCH /buckets/shop/collections/items {"permissions": {"read": ["eli"]}}']
  kind: "update"
  before: {"/permissions/read": ["dana"]}
  names: ["Items"]
  conflict: ['PATCH /buckets/shop/collections/items {"permissions": {"read": ["fay"]}}']
  unrelated: ['PATCH /buckets/shop/collections/items {"data": {"note": "x"}}']
  state: ["/buckets/shop/collections/items"]
- steps: ['PATCH /buckets/shop/collections/items {"data": {"displayName": "Goods"}, "permissions": {"read": ["eli"]}}']
  kind: "update"
  before: {"/data/displayName": "Items", "/permissions/read": ["dana"]}
  names: ["Items"]
  conflict: ['PATCH /buckets/shop/collections/items {"permissions": {"read": ["fay"]}}']
  unrelated: ['PATCH /buckets/shop/collections/items {"data": {"note": "x"}}']
  state: ["/buckets/shop/collections/items"]
- steps: ['POST /buckets/shop/collections/items/records {"data": {"name": "Plate"}}']
  kind: "create"
  names: ["Items"]
  unrelated: ['PATCH /buckets/shop/collections/items/records/mug {"data": {"stock": 3}}']
  state: ["/buckets/shop/collections/items/records"]
- steps: ['PUT /buckets/shop/collections/items/records/bowl {"data": {"name": "Bowl"}}']
  kind: "create"
  conflict: ['PUT /buckets/shop/collections/items/records/bowl {"data": {"name": "Other"}}']
  unrelated: ['PATCH /buckets/shop/collections/items/records/mug {"data": {"stock": 3}}']
  state: ["/buckets/shop/collections/items/records/bowl"]
- steps: ['PUT /buckets/shop/collections/items/records/2077 {"data": {"name": "Bowl"}}']
  kind: "create"
  unrelated: ['PATCH /buckets/shop/collections/items/records/mug {"data": {"stock": 3}}']
  state: ["/buckets/shop/collections/items/records/2077"]
- steps: ['POST /buckets/shop/groups {"data": {"id": "leads", "members": ["dana"]}}']
  kind: "create"
  names: ["Shop"]
  unrelated: ['PATCH /buckets/shop/groups/staff {"data": {"note": "x"}}']
  state: ["/buckets/shop/groups"]
- steps: ['DELETE /buckets/shop/collections/items/records/mug']
  kind: "delete"
  before: {"/name": "Mug"}
  names: ["Items", "Mug"]
  conflict: ['PATCH /buckets/shop/collections/items/records/mug {"data": {"name": "Cup"}}']
  unrelated: ['PATCH /buckets/shop/collections/items/records/1042 {"data": {"stock": 3}}']
  record: ["/buckets/shop/collections/items/records/mug"]
- steps: ['DELETE /buckets/shop/collections/items/records/1042']
  kind: "delete"
  before: {"/name": "Kettle", "/stock": 0}
  names: ["Items", "Kettle"]
  conflict: ['PATCH /buckets/shop/collections/items/records/1042 {"data": {"stock": 50}}']
  unrelated: ['PATCH /buckets/shop/collections/items/records/mug {"data": {"stock": 3}}']
  record: ["/buckets/shop/collections/items/records/1042"]
- steps: ['DELETE /buckets/shop/groups/staff']
  kind: "delete"
  before: {"/members": ["dana", "eli"]}
  names: ["Shop"]
  conflict: ['PATCH /buckets/shop/groups/staff {"data": {"members": ["fay"]}}']
  unrelated: ['PATCH /buckets/shop/collections/items/records/mug {"data": {"stock": 3}}']
  record: ["/buckets/shop/groups/staff"]
- steps: ['DELETE /buckets/shop/collections/items']
  kind: "delete"
  before: {"/displayName": "Items"}
  names: ["Shop", "Items"]
  conflict: ['PATCH /buckets/shop/collections/items {"data": {"displayName": "Keep"}}']
  unrelated: ['PATCH /buckets/shop/groups/staff {"data": {"note": "x"}}']
  record: ["/buckets/shop/collections/items"]
- steps: ['DELETE /buckets/shop/collections/items/records']
  kind: "delete"
  names: ["Items"]
  conflict: ['PUT /buckets/shop/collections/items/records/bowl {"data": {"name": "Other"}}']
  unrelated: ['PATCH /buckets/shop/groups/staff {"data": {"note": "x"}}']
  record: ["/buckets/shop/collections/items/records"]
