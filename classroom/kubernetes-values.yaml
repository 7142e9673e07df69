# Values for the Zero to JupyterHub chart. NOT RUN: see shared-server.md. Replace each CHANGE-ME.
hub:
  config:
    JupyterHub:
      authenticator_class: github
    GitHubOAuthenticator:
      client_id: CHANGE-ME
      client_secret: CHANGE-ME
      oauth_callback_url: https://CHANGE-ME/hub/oauth_callback
      allowed_organizations: [CHANGE-ME]
      scope: [read:org]

proxy:
  https:
    enabled: true
    hosts: [CHANGE-ME]
    letsencrypt:
      contactEmail: CHANGE-ME

singleuser:
  image: # the chart's own single-user image, with this course installed by pip
    name: CHANGE-ME
    tag: CHANGE-ME
  defaultUrl: /lab/tree/my-lessons/00-start-here.ipynb
  memory: { guarantee: 512M, limit: 1G }
  cpu: { guarantee: 0.1, limit: 1 }
  storage: { capacity: 1Gi }
  lifecycleHooks:
    postStart:
      exec:
        command:
          - python
          - -c
          - |
            from pathlib import Path
            from coursekit.folder.lessons import hand_out
            hand_out(Path.home() / "my-lessons")
  extraEnv:
    OPENAI_BASE_URL: http://model:8000/v1
    OPENAI_MODEL: class-model
    OPENAI_API_KEY:
      valueFrom:
        secretKeyRef: { name: model, key: api-key }
  networkPolicy:
    egress: # the chart keeps learners away from other pods
      - to: [{ podSelector: { matchLabels: { app: model } } }]
        ports: [{ port: 8000 }]
