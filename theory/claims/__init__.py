"""The papers' statements, one record each. `eigendecay.theory.claims.catalogue` checks them."""
