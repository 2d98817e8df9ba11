"""Pictures of a result, chosen from the model's structure. Matplotlib loads only once one is drawn."""
