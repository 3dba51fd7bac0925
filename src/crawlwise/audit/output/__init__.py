"""What is made from the findings: advice, the HTML page and masked addresses."""
