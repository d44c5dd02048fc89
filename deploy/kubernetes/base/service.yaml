apiVersion: v1
kind: Service
metadata:
  name: pawl
spec:
  ports:
    - { name: http, port: 80, targetPort: http }
