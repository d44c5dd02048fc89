apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base]
nameSuffix: -web
labels:
  - pairs: { app.kubernetes.io/component: web }
    includeSelectors: true
