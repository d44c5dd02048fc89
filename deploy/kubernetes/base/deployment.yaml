apiVersion: apps/v1
kind: Deployment
metadata:
  name: pawl
spec:
  replicas: 2
  template:
    metadata:
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "7295"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: pawl
          image: pawl
          args: [serve]
          envFrom:
            - configMapRef: { name: pawl }
          env:
            - name: PAWL_ROLES
              valueFrom:
                fieldRef: { fieldPath: "metadata.labels['app.kubernetes.io/component']" }
            - { name: PAWL_KEY_FILE, value: /run/secrets/pawl/key }
            - { name: PAWL_DATABASE_URL_FILE, value: /run/secrets/pawl/database-url }
          ports:
            - { name: http, containerPort: 7295 }
          # A migration can take minutes, and the port opens after it.
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 300
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            timeoutSeconds: 6
          resources:
            requests: { cpu: 500m, memory: 512Mi }
            limits: { memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: secrets, mountPath: /run/secrets/pawl, readOnly: true }
            - { name: models, mountPath: /var/lib/pawl/cache }
      volumes:
        - name: secrets
          secret: { secretName: pawl, defaultMode: 288 } # 0440
        - name: models
          emptyDir: { sizeLimit: 2Gi }
