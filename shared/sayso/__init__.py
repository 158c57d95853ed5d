"""What two or more of the services need. Not a public interface: see docs/compatibility.md."""
