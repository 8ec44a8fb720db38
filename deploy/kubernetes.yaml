# Two gateways, and the job that makes or upgrades their database. docs/operations/deploying.md has the steps.
apiVersion: batch/v1
kind: Job
metadata:
  name: bursar-migrate
spec:
  ttlSecondsAfterFinished: 600
  template:
    spec:
      restartPolicy: OnFailure
      securityContext: {runAsNonRoot: true}
      containers:
        - name: migrate
          image: bursar:2.0.0
          args: [migrate]
          envFrom: [{secretRef: {name: bursar}}]
          volumeMounts: [{name: tls, mountPath: /tls, readOnly: true}]
      volumes: [{name: tls, secret: {secretName: bursar-tls}}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: bursar
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  selector:
    matchLabels: {app: bursar}
  template:
    metadata:
      labels: {app: bursar}
    spec:
      securityContext: {runAsNonRoot: true}
      containers:
        - name: gateway
          image: bursar:2.0.0
          args: [serve, "--http=0.0.0.0:8443", --tls-cert=/tls/tls.crt, --tls-key=/tls/tls.key, "--metrics=0.0.0.0:9464"]
          envFrom: [{secretRef: {name: bursar}}]
          ports: [{name: https, containerPort: 8443}, {name: metrics, containerPort: 9464}]
          startupProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            periodSeconds: 2
            failureThreshold: 60
          # It doesn't ask the database, whose outage a restart wouldn't mend.
          livenessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
          readinessProbe:
            httpGet: {path: /readyz, port: https, scheme: HTTPS}
            periodSeconds: 2
            failureThreshold: 2
          securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false}
          volumeMounts: [{name: tls, mountPath: /tls, readOnly: true}]
      volumes: [{name: tls, secret: {secretName: bursar-tls}}]
---
apiVersion: v1
kind: Service
metadata:
  name: bursar
spec:
  selector: {app: bursar}
  ports: [{name: https, port: 8443, targetPort: https}]
