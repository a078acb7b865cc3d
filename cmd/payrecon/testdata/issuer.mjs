// An OpenID Connect provider on loopback, with oidc-provider's own sign-in and consent pages. It prints its address.
// Arguments: the redirect address, and where the claims are: id_token or userinfo.
import { createServer } from "node:http";
import Provider from "oidc-provider";

const [redirect, claimsIn] = process.argv.slice(2);
const server = createServer().listen(0, "127.0.0.1", () => {
  const issuer = `http://127.0.0.1:${server.address().port}`;
  const provider = new Provider(issuer, {
    clients: [{ client_id: "payrecon", client_secret: "a-secret-of-the-test", redirect_uris: [redirect] }],
    claims: { email: ["email", "email_verified"], profile: ["name"], groups: ["groups"] },
    conformIdTokenClaims: claimsIn === "userinfo",
    pkce: { required: () => true },
    findAccount: (_, login) => ({
      accountId: login,
      claims: () => ({ sub: login, email: `${login}@shop.example`, email_verified: login !== "unverified", groups: [login] }),
    }),
  });
  server.on("request", provider.callback());
  console.log(`issuer ${issuer}`);
});
