{{- $this := list . "test" }}
apiVersion: v1
kind: Pod
metadata:
  {{- include "wardwatch.metadata" $this | nindent 2 }}
  annotations: {helm.sh/hook: test, kubectl.kubernetes.io/default-container: main}
spec:
  activeDeadlineSeconds: 600
  {{- /* A new site for each run, since a site that has had a capture ignores it the second time. */}}
  {{- include "wardwatch.visitor" (dict "root" . "site" "helm-test-$(POD)" "resources" .Values.defaults.resources
    "command" (dict "command" (list "with-kernels" "bash" "-euc" (.Files.Get "files/test.sh")))) | nindent 2 }}
