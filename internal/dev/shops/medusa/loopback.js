// Node loads this before Medusa. It sends Stripe's client to the fake, and refuses every connection that would leave the machine.
const http = require("node:http")
const https = require("node:https")
const net = require("node:net")

// Medusa's Stripe provider has no setting for the API's address.
const request = https.request
https.request = function (options, ...rest) {
  if (options.host !== "api.stripe.com") {
    return request.call(this, options, ...rest)
  }
  const fake = new URL(process.env.STRIPE_URL)
  const plain = http.request({ ...options, host: fake.hostname, port: fake.port, agent: false }, ...rest)
  // Stripe's client writes its body only after this event of a TLS socket.
  plain.once("socket", (socket) => socket.once("connect", () => socket.emit("secureConnect")))
  return plain
}

const connect = net.Socket.prototype.connect
net.Socket.prototype.connect = function (...args) {
  const [first, second] = args.flat()
  const host = typeof first === "object" ? first.host : second
  if (typeof host === "string" && host !== "127.0.0.1" && host !== "localhost") {
    console.error(`refused a connection to ${host}`)
    process.nextTick(() => this.destroy(new Error(`${host} is not on this machine`)))
    return this
  }
  return connect.apply(this, args)
}
