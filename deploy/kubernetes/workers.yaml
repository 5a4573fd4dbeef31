# A StatefulSet, so that each pod keeps its name, its credential and the tailnet node that the credential is bound to.
# It needs Kubernetes 1.29 or later, and the two secrets that docs/reference/operating.md describes.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: nightcrew-worker
spec:
  replicas: 2
  serviceName: nightcrew-worker
  # All at once, since a pairing code is short-lived.
  podManagementPolicy: Parallel
  selector:
    matchLabels: { app.kubernetes.io/name: nightcrew-worker }
  template:
    metadata:
      labels: { app.kubernetes.io/name: nightcrew-worker }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 90
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        # Otherwise each start would make the private files readable by the group.
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      initContainers:
        # A sidecar of this kind starts first and stops last, so the worker can still hand its jobs back.
        - name: tailscale
          image: tailscale/tailscale:stable
          restartPolicy: Always
          env:
            - name: TS_AUTHKEY
              valueFrom: { secretKeyRef: { name: nightcrew-pairing, key: tailscale-key } }
            - { name: TS_AUTH_ONCE, value: "true" }
            - { name: TS_EXTRA_ARGS, value: "--advertise-tags=tag:nightcrew-worker" }
            - { name: TS_USERSPACE, value: "true" }
            - { name: TS_KUBE_SECRET, value: "" }
            - { name: TS_STATE_DIR, value: /var/lib/tailscale/state }
            - { name: TS_SOCKET, value: /run/tailscale/tailscaled.sock }
            - { name: TS_OUTBOUND_HTTP_PROXY_LISTEN, value: "127.0.0.1:1055" }
            - { name: TS_ENABLE_HEALTH_CHECK, value: "true" }
          startupProbe:
            httpGet: { path: /healthz, port: 9002 }
            periodSeconds: 2
            failureThreshold: 60
          securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: [ALL] } }
          volumeMounts:
            - { name: tailscale-state, mountPath: /var/lib/tailscale }
            - { name: tailscale-socket, mountPath: /run/tailscale }
        # Pairs only once, and in a container of its own, so that agents never see the code.
        - name: join
          image: nightcrew-worker
          command:
            - sh
            - -c
            - test -f "$NIGHTCREW_HOME/worker.json" || exec nightcrew worker join "$CONTROLLER_URL" --code "$CODE" --name "$POD"
          env:
            - name: CONTROLLER_URL
              valueFrom: { secretKeyRef: { name: nightcrew-pairing, key: url } }
            - name: CODE
              valueFrom: { secretKeyRef: { name: nightcrew-pairing, key: code } }
            - name: POD
              valueFrom: { fieldRef: { fieldPath: metadata.name } }
            - { name: NIGHTCREW_TAILSCALE_SOCKET, value: /run/tailscale/tailscaled.sock }
            - { name: NIGHTCREW_TAILSCALE_PROXY, value: "http://127.0.0.1:1055" }
          securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: [ALL] } }
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: tailscale-socket, mountPath: /run/tailscale }
      containers:
        - name: worker
          image: nightcrew-worker
          args: [worker, run]
          env:
            - { name: NIGHTCREW_LOG, value: json }
            - { name: NIGHTCREW_TAILSCALE_PROXY, value: "http://127.0.0.1:1055" }
          envFrom:
            - secretRef: { name: nightcrew-agents }
          resources:
            requests: { cpu: "1", memory: 2Gi }
          securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: [ALL] } }
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: config, mountPath: /data/config.yaml, subPath: config.yaml }
      volumes:
        - { name: config, configMap: { name: nightcrew-worker } }
        - { name: tailscale-socket, emptyDir: {} }
  volumeClaimTemplates:
    - metadata: { name: data }
      spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 20Gi } } }
    - metadata: { name: tailscale-state }
      spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 1Gi } } }
