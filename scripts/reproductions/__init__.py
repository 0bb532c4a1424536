"""The tables and figures of both sources, made with the public interface alone."""
