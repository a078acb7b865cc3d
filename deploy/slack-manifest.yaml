# The Slack app for payrecon. docs/slack.md says how to install it.
display_information:
  name: payrecon
  description: Reports payment mismatches, and says whether a customer was charged.
features:
  bot_user:
    display_name: payrecon
    always_online: false
  slash_commands:
    - command: /payrecon
      description: Was this customer charged, and may we ship?
      usage_hint: order id, payment id, or amount and date
      should_escape: false
oauth_config:
  scopes:
    bot:
      - chat:write
      - files:write
      - commands
      # With these two, payrecon doctor sees whether the app is in its channels. They read no message.
      - channels:read
      - groups:read
settings:
  socket_mode_enabled: true
  interactivity:
    is_enabled: true
  org_deploy_enabled: false
  token_rotation_enabled: false
