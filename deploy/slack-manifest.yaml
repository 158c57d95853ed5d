# Sayso's Slack app. Put your own address in request_url. See docs/how-to/slack.md.
display_information:
  name: Sayso
  description: Approve or reject plans of API calls
features:
  bot_user:
    display_name: Sayso
    always_online: false
oauth_config:
  scopes:
    bot:
      - chat:write
settings:
  interactivity:
    is_enabled: true
    request_url: https://sayso.example.com/slack/actions
  org_deploy_enabled: false
  socket_mode_enabled: false
  token_rotation_enabled: false
