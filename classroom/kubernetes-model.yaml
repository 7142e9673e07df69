# One vLLM server for the class, on a node with a GPU. NOT RUN: see shared-server.md.
apiVersion: apps/v1
kind: Deployment
metadata: { name: model }
spec:
  selector: { matchLabels: { app: model } }
  template:
    metadata: { labels: { app: model } }
    spec:
      containers:
        - name: vllm
          image: vllm/vllm-openai:CHANGE-ME
          args:
            - Qwen/Qwen3-4B-Instruct-2507
            - --served-model-name=class-model
            - --max-model-len=8192
            - --enable-auto-tool-choice
            - --tool-call-parser=hermes
          env:
            - name: VLLM_API_KEY
              valueFrom: { secretKeyRef: { name: model, key: api-key } }
          resources: { limits: { nvidia.com/gpu: 1 } }
          readinessProbe: { httpGet: { path: /health, port: 8000 } }
---
apiVersion: v1
kind: Service
metadata: { name: model }
spec:
  selector: { app: model }
  ports: [{ port: 8000 }]
