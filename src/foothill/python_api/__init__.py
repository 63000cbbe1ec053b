"""What `import foothill` offers: a client of a card, for kernel authors who want no host C++."""
