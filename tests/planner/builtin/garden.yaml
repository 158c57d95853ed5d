openapi: 3.0.3
info: {title: Garden, version: "1"}
paths:
  /me:
    get:
      summary: Get the current user
      responses: {200: {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/User"}}}}}
  /plants/search:
    get:
      summary: Search for plants
      parameters: [{name: q, in: query, required: true, schema: {type: string}}]
      responses: {200: {$ref: "#/components/responses/Plants"}}
  /plants/popular:
    get:
      summary: List the popular plants
      responses: {200: {$ref: "#/components/responses/Plants"}}
  /plants/{plant_id}:
    parameters: [{name: plant_id, in: path, required: true, schema: {type: integer}}]
    get:
      summary: Get a plant
      responses: {200: {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Plant"}}}}}
  /plants/{plant_id}/pests:
    parameters: [{name: plant_id, in: path, required: true, schema: {type: integer}}]
    get:
      summary: List a plant's pests
      responses: {200: {description: OK}}
  /basket:
    get:
      summary: List the plants in the basket
      responses: {200: {$ref: "#/components/responses/Plants"}}
    post:
      summary: Add a plant to the basket
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [plant_id]
              properties: {plant_id: {type: integer}, quantity: {type: integer, maximum: 99}}
      responses: {201: {description: Added}}
  /basket/{id}:
    delete:
      summary: Remove a plant from the basket
      parameters: [{name: id, in: path, required: true, schema: {type: integer}}]
      responses: {204: {description: Removed}}
  /plots/{owner}/{plot}:
    parameters: [$ref: "#/components/parameters/Owner", $ref: "#/components/parameters/Plot"]
    get:
      summary: Get a plot
      responses: {200: {description: OK}}
    patch:
      summary: Edit a plot
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties: {name: {type: string}, private: {type: boolean}, archived: {type: boolean}}
      responses: {200: {description: OK}}
    delete:
      summary: Delete a plot
      responses: {204: {description: Deleted}}
  /plots/{owner}/{plot}/chores:
    parameters: [$ref: "#/components/parameters/Owner", $ref: "#/components/parameters/Plot"]
    get:
      summary: List a plot's chores
      parameters: [{name: state, in: query, schema: {type: string, enum: [open, closed, all]}}]
      responses:
        200:
          description: OK
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Chore"}}}}
    post:
      summary: Create a chore
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [title]
              properties:
                title: {type: string}
                urgent: {type: boolean}
                hours: {type: integer}
                due_date: {type: string, format: date}
      responses: {201: {description: Made, content: {application/json: {schema: {$ref: "#/components/schemas/Chore"}}}}}
  /plots/{owner}/{plot}/chores/{index}:
    parameters:
      - $ref: "#/components/parameters/Owner"
      - $ref: "#/components/parameters/Plot"
      - {name: index, in: path, required: true, schema: {type: integer}}
    patch:
      summary: Edit a chore
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties: {title: {type: string}, state: {type: string}, assignee: {type: string}}
      responses: {200: {description: OK}}
    delete:
      summary: Delete a chore
      responses: {204: {description: Deleted}}
components:
  parameters:
    Owner: {name: owner, in: path, required: true, schema: {type: string}}
    Plot: {name: plot, in: path, required: true, schema: {type: string}}
  responses:
    Plants:
      description: OK
      content:
        application/json:
          schema: {type: object, properties: {results: {type: array, items: {$ref: "#/components/schemas/Plant"}}}}
  schemas:
    User: {type: object, properties: {id: {type: integer}, login: {type: string}}}
    Plant:
      type: object
      properties: {id: {type: integer}, name: {type: string}, height: {type: integer}, soil: {type: string}}
    Chore:
      type: object
      properties: {id: {type: integer}, number: {type: integer}, title: {type: string}, state: {type: string}}
