apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base]
nameSuffix: -analysis
labels:
  - pairs: { app.kubernetes.io/component: analysis }
    includeSelectors: true
