const { defineConfig } = require("@medusajs/framework/utils")

module.exports = defineConfig({
  admin: { disable: true },
  plugins: [{ resolve: "@medusajs/cloud", options: { disabled: true } }],
  projectConfig: {
    databaseUrl: process.env.DATABASE_URL,
    http: { storeCors: "", adminCors: "", authCors: "", jwtSecret: process.env.SHOP_SECRET, cookieSecret: process.env.SHOP_SECRET },
  },
  modules: [{
    resolve: "@medusajs/medusa/payment",
    options: {
      providers: [{
        resolve: "@medusajs/medusa/payment-stripe",
        id: "stripe",
        options: {
          apiKey: process.env.STRIPE_API_KEY,
          webhookSecret: process.env.STRIPE_WEBHOOK_SECRET,
          capture: true,
          asyncPaymentMethodTypes: ["sepa_debit"],
        },
      }],
    },
  }],
})
