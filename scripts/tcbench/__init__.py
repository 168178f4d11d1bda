"""What the scripts share: reading results, judging them and drawing them."""
