"""Record what the code produced and did: its result, charts, steps and anomalies."""
