# One Deployment for each role, made from the same base. docs/deployment.md says what to set.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [ingest, analysis, web]
images:
  - name: pawl
    newName: registry.example.com/pawl
    newTag: 0.1.0
configMapGenerator:
  - name: pawl
    literals:
      - PAWL_KAFKA_BROKERS=kafka:9092
      - PAWL_WEB_PUBLIC_URL=https://pawl.example.com
