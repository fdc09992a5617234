"""The multi-task networks of Liu, Qiu and Huang (2016), and the LSTM with peepholes that they share."""
