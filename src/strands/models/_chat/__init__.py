"""What the providers that speak a dialect of OpenAI's APIs have in common."""
