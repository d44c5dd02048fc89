apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base]
nameSuffix: -ingest
labels:
  - pairs: { app.kubernetes.io/component: ingest }
    includeSelectors: true
