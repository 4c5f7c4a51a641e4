"""Networks, domain-adaptation losses and the methods that combine them."""
