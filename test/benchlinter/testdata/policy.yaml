rules:
- name: spread
  antiAffinity: {}
