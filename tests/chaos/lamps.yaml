openapi: 3.0.3
info: {title: Lamps, version: "1"}
paths:
  /lamps/{id}:
    parameters:
      - {name: id, in: path, required: true, schema: {type: integer}}
    get:
      summary: Get a lamp
      responses:
        200:
          description: The lamp
          content:
            application/json:
              schema:
                type: object
                properties:
                  id: {type: integer}
                  name: {type: string}
                  colour: {type: string}
    patch:
      summary: Update a lamp
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                colour: {type: string}
      responses: {200: {description: Updated}}
