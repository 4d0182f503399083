# Each service's port and those that it calls. Addresses and NetworkPolicies both follow from this.
ingest: {port: 7443, calls: [detector, likelihood, knowledge]}
detector: {port: 7444, calls: []}
knowledge: {port: 7445, calls: []}
likelihood: {port: 7446, calls: []}
ledger: {port: 7447, calls: []}
aggregator: {port: 7448, calls: [ledger]}
console: {port: 7449, calls: [ingest, knowledge, likelihood, ledger, aggregator]}
