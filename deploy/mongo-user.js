// The MongoDB image runs this once, on an empty volume. The services get their own database and nothing more.
db.getSiblingDB("sayso").createUser({ user: "sayso", pwd: process.env.MONGO_PASSWORD, roles: ["readWrite"] });
